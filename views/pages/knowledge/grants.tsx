import { Plus, Square, SquareCheck } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type * as identity from "../../../src/features/identity/index.ts";
import { Action, requestAttributes } from "../../components/actions.tsx";
import { type Html, Icon, type Localized } from "../../components/basics.tsx";
import { accessTexts } from "../../i18n/knowledge-access.ts";
import { principalName } from "./parts.tsx";

type Project = OutputOf<typeof identity.getKnowledgeAccess>["projects"][number];
type HolderProps = Localized & { projectId: string; holder: Project["holders"][number] };

function PermissionSwitch({
  locale,
  projectId,
  holder,
  permission,
}: HolderProps & { permission: identity.Permission }): Html {
  const t = locale.texts(accessTexts);
  const held = holder.permissions;
  const isHeld = held.includes(permission);
  const permissions = isHeld ? held.filter((other) => other !== permission) : [...held, permission];
  const key = { projectId, principalId: holder.id, expectedPermissions: held };
  const request =
    permissions.length > 0
      ? requestAttributes<typeof identity.grantKnowledge>({
          operation: "grant_knowledge",
          input: { ...key, permissions },
          done: t.saved,
        })
      : requestAttributes<typeof identity.revokeKnowledge>({
          operation: "revoke_knowledge",
          input: key,
          done: t.saved,
        });
  return (
    <button
      type="button"
      id={`grant-${projectId}-${holder.id}-${permission}`}
      class="button quiet"
      aria-pressed={String(isHeld)}
      {...request}
    >
      <Icon svg={isHeld ? SquareCheck : Square} />
      {t.permissions[permission]}
    </button>
  );
}

function HolderItem(props: HolderProps): Html {
  const { locale, projectId, holder } = props;
  const t = locale.texts(accessTexts);
  const offered = (Object.keys(t.permissions) as identity.Permission[]).filter(
    (permission) => permission !== "knowledge:approve" || holder.kind === "owner",
  );
  const lacksRead = holder.permissions.length > 0 && !holder.permissions.includes("knowledge:read");
  return (
    <li id={`grant-${projectId}-${holder.id}`}>
      <div class="grow">
        <span class="name">{principalName(locale, holder)}</span>
        {lacksRead && <small class="toned warn">{t.needsRead}</small>}
      </div>
      <div class="row wrap">
        {offered.map((permission) => (
          <PermissionSwitch {...props} permission={permission} />
        ))}
      </div>
    </li>
  );
}

export function ProjectGrants({ locale, project }: Localized & { project: Project }): Html {
  return (
    <section id={`grants-${project.id}`} class="group">
      <h2 class="truncate">{project.name}</h2>
      <small class="muted truncate">{project.repository ?? locale.texts(accessTexts).notLinked}</small>
      <ul class="card task-list access-list">
        {project.holders.map((holder) => (
          <HolderItem locale={locale} projectId={project.id} holder={holder} />
        ))}
      </ul>
    </section>
  );
}

export interface BareRepository {
  name: string;
  path: string;
}

/** A button for each repository that has no knowledge project. */
export function SetUpButtons({ locale, repositories }: Localized & { repositories: BareRepository[] }): Html {
  const t = locale.texts(accessTexts);
  return (
    <div class="row wrap">
      {repositories.map(({ name, path }) => (
        <Action<typeof identity.setUpIdentity>
          operation="set_up_identity"
          input={{ repository: path, session: false }}
          done={t.isSetUp}
          icon={Plus}
        >
          <span class="truncate">{t.setUp(name)}</span>
        </Action>
      ))}
    </div>
  );
}
