import type { MigrationCollision } from "../../../src/features/worktrees/index.ts";
import type { Html, Localized } from "../../components/basics.tsx";
import { Advice } from "../../components/failure.tsx";
import { Message } from "../../components/message.tsx";

export function Collision({ locale, collision }: Localized & { collision: MigrationCollision }): Html {
  return (
    <div class="failure">
      <p>
        <Message locale={locale} text={collision.message} />
      </p>
      {collision.files.map((file) => (
        <span class="mono muted">{file}</span>
      ))}
      <Advice locale={locale} error={collision} />
    </div>
  );
}
