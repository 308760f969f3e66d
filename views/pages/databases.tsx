import { Copy, Database, RotateCcw, Undo2 } from "lucide-static";
import type { DatabaseView, resetDatabase } from "../../src/features/databases/index.ts";
import { Action, undoWith } from "../components/actions.tsx";
import {
  ActionsHeader,
  Callout,
  Empty,
  type Html,
  type Localized,
  Status,
  Time,
  type Tone,
} from "../components/basics.tsx";
import { Message } from "../components/message.tsx";
import { databaseTexts } from "../i18n/databases.ts";

type Reset = typeof resetDatabase;

interface DatabasesProps extends Localized {
  target: { projectId: string; worktreePath: string };
  databases: DatabaseView[];
}

interface DatabaseProps extends Omit<DatabasesProps, "databases"> {
  database: DatabaseView;
}

const ENGINE_NAMES = { postgres: "PostgreSQL", mysql: "MySQL", sqlite: "SQLite" };
const TONES: Record<DatabaseView["state"], Tone> = {
  source: "accent",
  none: "neutral",
  copying: "warn",
  unmigrated: "warn",
  ready: "good",
};

function ResetButton({ locale, target, database: { name, state } }: DatabaseProps): Html {
  const t = locale.texts(databaseTexts);
  const input = { ...target, name };
  return state === "none" ? (
    <Action<Reset> operation="reset_database" input={input} done={t.copyDone} icon={Copy}>
      {t.copyNow}
    </Action>
  ) : (
    <Action<Reset>
      operation="reset_database"
      input={input}
      confirm={t.confirmReset(name)}
      done={t.resetDone}
      undo={undoWith<Reset>("reset_database", { ...input, undo: "{undoId}" }, t.broughtBack)}
      disabled={state === "copying"}
      icon={RotateCcw}
    >
      {t.reset}
    </Action>
  );
}

function EarlierStates({ locale, target, database: { name, earlier } }: DatabaseProps): Html {
  const t = locale.texts(databaseTexts);
  return (
    <table class="table">
      <thead>
        <tr>
          <th>{t.beforeReset}</th>
          <th class="wide">{t.keptUntil}</th>
          <ActionsHeader locale={locale} />
        </tr>
      </thead>
      <tbody>
        {earlier.map(({ id, replacedAt, keptUntil }) => (
          <tr id={`earlier-${id}`}>
            <td>
              <Time locale={locale} at={replacedAt} />
            </td>
            <td class="muted">{locale.dateTime(keptUntil)}</td>
            <td>
              <Action<Reset>
                operation="reset_database"
                input={{ ...target, name, undo: id }}
                done={t.broughtBack}
                icon={Undo2}
                look="quiet"
              >
                {t.bringBack}
              </Action>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function DatabaseCard(props: DatabaseProps): Html {
  const { locale, database } = props;
  const { name, engine, state, url, variable, copiedAt, problem, earlier } = database;
  const t = locale.texts(databaseTexts);
  const facts = [
    [t.address, url && <code>{url}</code>],
    [t.variable, variable && <code>{variable}</code>],
    [t.copied, copiedAt && <Time locale={locale} at={copiedAt} />],
    [t.shell, engine && <code>wts db shell {name}</code>],
  ];
  return (
    <section class="card section" id={`database-${name}`}>
      <div class="row wrap">
        <h2>{name}</h2>
        {engine && <span class="muted">{ENGINE_NAMES[engine]}</span>}
        <Status tone={TONES[state]} busy={state === "copying"}>
          {t.states[state]}
        </Status>
        <span class="grow" />
        {engine && state !== "source" && <ResetButton {...props} />}
      </div>
      {state === "source" && <p class="muted">{t.sourceBody}</p>}
      {state === "none" && !problem && <p class="muted">{t.notCopiedBody}</p>}
      {problem && (
        <Callout tone="warn">
          <span>
            <Message locale={locale} text={problem} />
          </span>
        </Callout>
      )}
      <dl class="receipt">{facts.map(([label, value]) => value && [<dt>{label}</dt>, <dd>{value}</dd>])}</dl>
      {earlier.length > 0 && <EarlierStates {...props} />}
    </section>
  );
}

export function Databases({ locale, target, databases }: DatabasesProps): Html {
  const t = locale.texts(databaseTexts);
  if (databases.length === 0) return <Empty icon={Database} title={t.none} body={t.noneBody} command="wts init" />;
  return (
    <>
      {databases.map((database) => (
        <DatabaseCard locale={locale} target={target} database={database} />
      ))}
    </>
  );
}
