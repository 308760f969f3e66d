import type { Child } from "hono/jsx";
import { BookOpen, ChevronDown, KeyRound } from "lucide-static";
import type { OutputOf } from "../../../src/core/operations/operation.ts";
import type { getIdentity } from "../../../src/features/identity/index.ts";
import { Empty, type Html, Icon, type Localized, Menu, PageHeader, Tabs } from "../../components/basics.tsx";
import { common } from "../../i18n/common.ts";
import { knowledgeTexts } from "../../i18n/knowledge.ts";
import { link } from "../../links.ts";
import { type BareRepository, SetUpButtons } from "./grants.tsx";
import { type KnowledgeTab, knowledgeLink, principalName } from "./parts.tsx";

interface HeaderProps extends Localized {
  /** Its projects are those that the reader may read. */
  identity: OutputOf<typeof getIdentity>;
  project?: { id: string; name: string };
  tab: KnowledgeTab;
  /** The repositories for which the reader may set knowledge up. */
  bare: BareRepository[];
  children?: Child;
}

export function KnowledgeFrame({ locale, identity, project, tab, bare, children }: HeaderProps): Html {
  const t = locale.texts(knowledgeTexts);
  const isOwner = identity.principal.kind === "owner";
  const others = identity.projects.filter(({ id }) => id !== project?.id);
  const meta = (
    <>
      {project && <span class="name">{project.name}</span>}
      <span>{t.signedInAs(principalName(locale, identity.principal))}</span>
    </>
  );
  const tabs = Object.entries(t.tabs).map(([name, label]) => ({
    label,
    href: knowledgeLink(project?.id ?? "", name as KnowledgeTab),
    current: name === tab,
  }));
  return (
    <>
      <PageHeader title={t.knowledge} meta={meta}>
        {others.length > 0 && (
          <div class="project-choice">
            <Menu
              label={t.switchProject}
              trigger={
                <>
                  {t.switchProject}
                  <Icon svg={ChevronDown} />
                </>
              }
            >
              {others.map(({ id, name }) => (
                <a class="button" href={knowledgeLink(id, tab)}>
                  <span class="truncate">{name}</span>
                </a>
              ))}
            </Menu>
          </div>
        )}
        {isOwner && (
          <a class="button" href={link("settings", { tab: "knowledge" })}>
            <Icon svg={KeyRound} />
            {t.access}
          </a>
        )}
      </PageHeader>
      {project && <Tabs label={locale.texts(common).sections} tabs={tabs} />}
      <div class="stack knowledge">
        {children ?? (
          <Empty icon={BookOpen} title={t.noProjects} body={isOwner ? t.noProjectsBody : t.askOwner}>
            <SetUpButtons locale={locale} repositories={bare} />
          </Empty>
        )}
      </div>
    </>
  );
}
