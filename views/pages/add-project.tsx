import { CornerLeftUp, Folder, FolderGit2 } from "lucide-static";
import type { OutputOf } from "../../src/core/operations/operation.ts";
import type { addProject, browseFolders } from "../../src/features/projects/index.ts";
import { ActionForm } from "../components/actions.tsx";
import { Field, type Html, Icon, type Localized, PageHeader, Section } from "../components/basics.tsx";
import { common } from "../i18n/common.ts";
import { serverTexts } from "../i18n/servers.ts";
import { link } from "../links.ts";

export function AddProject({ locale, listing }: Localized & { listing: OutputOf<typeof browseFolders> }): Html {
  const t = locale.texts(serverTexts);
  const { path, parent, folders, truncated } = listing;
  return (
    <>
      <PageHeader title={locale.texts(common).addProject} meta={<code>{path}</code>} />
      <Section title={t.folder}>
        <ul class="folders">
          {parent && (
            <li>
              <a class="row muted" href={link("add", { path: parent })}>
                <Icon svg={CornerLeftUp} />
                {t.parentFolder}
              </a>
            </li>
          )}
          {folders.map((folder) => (
            <li>
              <a
                class={folder.isRepository ? "row url" : "row"}
                href={link("add", { path: folder.path })}
                title={folder.isRepository ? t.repository : undefined}
              >
                <Icon svg={folder.isRepository ? FolderGit2 : Folder} />
                <span class="truncate">{folder.name}</span>
              </a>
            </li>
          ))}
        </ul>
        {folders.length === 0 && <p class="muted">{t.noFolders}</p>}
        {truncated && <p class="muted">{t.tooManyFolders}</p>}
      </Section>
      <Section title={t.project}>
        <ActionForm<typeof addProject>
          operation="add_project"
          input={{ path }}
          done={t.added}
          next="/?view=project&project={id}"
        >
          <Field label={t.optionalName}>
            <input name="name" maxlength={100} />
          </Field>
          <Field label={t.optionalPort}>
            <input name="port" type="number" min={1} max={65535} />
          </Field>
          <button type="submit" class="button primary">
            {t.addThisFolder}
          </button>
        </ActionForm>
      </Section>
    </>
  );
}
