import type * as tests from "../../../src/features/runs/index.ts";
import { Action, ActionForm, undoWith } from "../../components/actions.tsx";
import { Field, type Html, type Localized, Section } from "../../components/basics.tsx";
import { common } from "../../i18n/common.ts";
import { runTexts } from "../../i18n/runs.ts";
import { serverTexts } from "../../i18n/servers.ts";

export function TestLimits({ locale, limits }: Localized & { limits: tests.QueueLimits }): Html {
  const t = locale.texts(runTexts);
  const names = Object.keys(t.limitLabels) as (keyof tests.QueueLimits)[];
  return (
    <Section id="test-limits" title={t.limits} body={t.limitsBody}>
      <ActionForm<typeof tests.setTestLimits> operation="set_test_limits" done={locale.texts(serverTexts).saved}>
        {names.map((name) => (
          <Field label={t.limitLabels[name]}>
            <input
              name={name}
              type="number"
              min={0}
              max={name === "parallel" ? 16 : undefined}
              value={limits[name]}
              required
            />
          </Field>
        ))}
        <button type="submit" class="button">
          {locale.texts(common).save}
        </button>
      </ActionForm>
    </Section>
  );
}

/** With no `profile` it makes a new one. */
function ProfileForm({ locale, profile }: Localized & { profile?: tests.TestProfileView }): Html {
  const t = { ...locale.texts(common), ...locale.texts(serverTexts) };
  const { name, variables = {}, presets = [] } = profile ?? {};
  const users = presets.map(({ repository, preset }) => `${preset} (${repository})`).join(", ");
  const assignments = Object.entries(variables).map((pair) => pair.join("="));
  return (
    <div class="profile" id={name ? `test-profile-${encodeURIComponent(name)}` : "new-test-profile"}>
      <div class="row wrap">
        <span class="name">{name ?? t.newProfile}</span>
        {users && <span class="muted">{t.usedBy(users)}</span>}
      </div>
      <ActionForm<typeof tests.saveTestProfile>
        operation="save_test_profile"
        input={{ name }}
        done={t.saved}
        reset={!name}
      >
        {!name && (
          <Field label={t.name}>
            <input name="name" maxlength={60} required />
          </Field>
        )}
        <Field label={t.variables}>
          <textarea name="variables" class="mono" rows={3}>
            {assignments.join("\n")}
          </textarea>
        </Field>
        <button type="submit" class="button">
          {t.save}
        </button>
        {name && (
          <Action<typeof tests.deleteTestProfile>
            operation="delete_test_profile"
            input={{ name }}
            confirm={t.deleteProfileConfirm(name)}
            undo={undoWith<typeof tests.saveTestProfile>("save_test_profile", { name, variables })}
            look="danger"
          >
            {t.delete}
          </Action>
        )}
      </ActionForm>
    </div>
  );
}

export function TestProfiles({ locale, profiles }: Localized & { profiles: tests.TestProfileView[] }): Html {
  return (
    <Section id="test-profiles" title={locale.texts(runTexts).profiles} body={locale.texts(serverTexts).profilesBody}>
      {[...profiles, undefined].map((profile) => (
        <ProfileForm locale={locale} profile={profile} />
      ))}
    </Section>
  );
}
