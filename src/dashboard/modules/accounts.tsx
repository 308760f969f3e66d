import { type Context, Hono } from "hono";
import script from "../../../views/client/features/accounts.js" with { type: "text" };
import { accountTexts } from "../../../views/i18n/accounts.ts";
import { OwnAccount } from "../../../views/pages/accounts/own.tsx";
import { Accounts, InvitationToast, type RepositoryChoice } from "../../../views/pages/accounts/settings.tsx";
import styles from "../../../views/styles/accounts.css" with { type: "text" };
import type { InputOf } from "../../core/operations/operation.ts";
import { getOwnAccount, inviteAccount, listAccounts, recoverAccount } from "../../features/accounts/index.ts";
import { Projects } from "../../features/projects/index.ts";
import { repositoryName } from "../../system/git/repository.ts";
import { inputFromForm } from "../form-input.ts";
import type { DashboardModule } from "../module.ts";
import { PASSWORD_LENGTHS } from "../sign-in-routes.tsx";
import type { Visit, VisitEnvironment } from "../visit.ts";

/** Repositories whose folders have one name are told apart by their paths. */
function repositoryChoices({ app }: Visit): RepositoryChoice[] {
  const repositories = [
    ...new Set(
      app
        .use(Projects)
        .list()
        .map(({ repository }) => repository),
    ),
  ];
  const byName = Map.groupBy(repositories, repositoryName);
  return [...byName].flatMap(([name, named]) =>
    named.map((repository) => ({ repository, name: named.length > 1 ? repository : name })),
  );
}

/** As an `Action` does, but the toast shows the link. */
async function answerWithLink(
  c: Context<VisitEnvironment>,
  operation: typeof inviteAccount | typeof recoverAccount,
): Promise<Response> {
  const { visit } = c.var;
  const input = inputFromForm(operation, new URLSearchParams(await c.req.text())) as InputOf<typeof operation>;
  const invitation = await visit.call(operation, input);
  c.header("hx-trigger", JSON.stringify({ "wts:done": {} }));
  return c.html(<InvitationToast locale={visit.locale} invitation={invitation} />);
}

export const accountsModule: DashboardModule = {
  pages: [
    {
      view: "account",
      accounts: "anyone",
      topics: [],
      async render(visit) {
        const { locale } = visit;
        const account = await visit.call(getOwnAccount, {});
        const body = <OwnAccount locale={locale} account={account} lengths={PASSWORD_LENGTHS} />;
        return { title: locale.texts(accountTexts).yourAccount, body };
      },
    },
  ],
  settingsTabs: [
    {
      tab: "accounts",
      label: (locale) => locale.texts(accountTexts).accounts,
      topics: ["accounts"],
      async render(visit) {
        const listed = await visit.call(listAccounts, {});
        return <Accounts locale={visit.locale} repositories={repositoryChoices(visit)} {...listed} />;
      },
    },
  ],
  routes: new Hono<VisitEnvironment>()
    .post("/accounts/invite", (c) => answerWithLink(c, inviteAccount))
    .post("/accounts/recover", (c) => answerWithLink(c, recoverAccount)),
  styles: [styles],
  scripts: [script],
  lateAssets: { folder: "accounts", load: async () => (await import("../sign-in-assets.ts")).SIGN_IN_ASSETS },
};
