// The demo's repository: a small static shop and its handbook.
import { selfCommand } from "../../system/runtime.ts";

type Files = Record<string, string>;

function page(title: string, body: string): string {
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="style.css">
${body}
</html>
`;
}

function shopPage(title: string, body: string): string {
  const header = `<header>
  <strong>Fern &amp; Pot</strong>
  <a href="index.html">Plants</a>
  <a href="cart.html">Cart</a>
</header>`;
  return page(title, `${header}\n<main>\n${body}\n</main>`);
}

const STYLE = `:root {
  --page: #fbfaf6;
  --card: #ffffff;
  --text: #1f2a22;
  --brand: #2f6b46;
}

body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 Inter, system-ui, sans-serif; }
header { display: flex; gap: 20px; padding: 18px 28px; }
header strong { flex: 1; }
main { max-width: 860px; margin: auto; padding: 8px 28px; }
h1 { margin-bottom: 4px; font-size: 30px; letter-spacing: -0.02em; }
a { color: var(--brand); }
ul { display: grid; grid-template-columns: repeat(auto-fill, minmax(120px, 1fr)); gap: 14px; padding: 12px 0; }
li { display: grid; padding: 10px; border-radius: 12px; background: var(--card); box-shadow: 0 1px 4px #0002; }
li::before { content: ""; height: 96px; margin-bottom: 8px; border-radius: 80% 8px; background: var(--brand); }
li:nth-child(2n)::before { border-radius: 8px 80%; opacity: 0.7; }
`;

const PLANTS = `  <h1>Plants that forgive you</h1>
  <p>Hardy house plants, potted and sent in two days.</p>
  <ul>
    <li><b>Boston fern</b> <span class="price">€18</span></li>
    <li><b>Monstera</b> <span class="price">€34</span></li>
    <li><b>Snake plant</b> <span class="price">€22</span></li>
  </ul>`;

/** The command for one of the demo's programs, as a TOML list. */
export function playCommand(part: string): string {
  return JSON.stringify([...selfCommand(), "demo", "--play", part]);
}

export function firstCommit(): Files {
  return {
    "web/index.html": shopPage("Fern &amp; Pot", PLANTS),
    "web/cart.html": shopPage("Cart", "  <h1>Your cart</h1>\n  <p>Nothing here yet.</p>"),
    "web/style.css": STYLE,
    "web/redirects.json": '{\n  "/basket": "/cart.html"\n}\n',
    "docs/index.html": page("Handbook", "<main>\n  <h1>Handbook</h1>\n  <p>How we pot, pack and post.</p>\n</main>"),
    "docs/style.css": STYLE,
    "docs/redirects.json": "{}\n",
    ".worktree-switcher.toml": `[projects.web]
dir = "web"
command = ${playCommand("server")}

[projects.docs]
dir = "docs"
command = ${playCommand("server")}

[presets.test]
dir = "web"
command = ${playCommand("links")}

[presets.lint]
dir = "web"
command = ${playCommand("prices")}
`,
  };
}

/** A new file's text, or the replacements to make in one that is there. */
export type Edits = Record<string, string | [before: string, after: string][]>;

export interface Task {
  branch: string;
  /** Its branch context. */
  note: string;
  commits: [subject: string, edits: Edits][];
  /** Made after its checks have run. */
  uncommitted?: Edits;
}

export const LATER_ON_MAIN: Task["commits"] = [
  ["Say where we deliver", { "docs/index.html": [["pack and post.", "pack and post across Europe."]] }],
];

export const TASKS: Task[] = [
  {
    branch: "dark-mode",
    note: "A dark theme for the whole shop\n\n## Decisions\n\n- Colours stay in four variables.\n- The green is lighter, for contrast.\n\n## Left to do\n\nNothing: it is ready to merge.",
    commits: [
      [
        "Darken the page and its cards",
        {
          "web/style.css": [
            ["#fbfaf6", "#111714"],
            ["#ffffff", "#1b2420"],
          ],
        },
      ],
      [
        "Lighten text and links for contrast",
        {
          "web/style.css": [
            ["#1f2a22", "#e9f1ea"],
            ["#2f6b46", "#74c795"],
          ],
        },
      ],
    ],
  },
  {
    branch: "checkout",
    note: "One-page checkout for guests\n\n## Left to do\n\n- Validate the postcode.\n- Link it from the front page.",
    commits: [
      [
        "Add the checkout page",
        {
          "web/checkout.html": shopPage("Checkout", "  <h1>Checkout</h1>\n  <p>No account needed.</p>"),
          "web/cart.html": [["Nothing here yet.", 'Ready? <a href="checkout.html">Check out</a>.']],
        },
      ],
    ],
    uncommitted: {
      "web/index.html": [["Hardy house plants, potted and sent in two days.", "Order in one step, with no account."]],
      "web/checkout.html": [
        ["  <p>No account needed.</p>", "  <p>No account needed.</p>\n  <label>Postcode <input></label>"],
      ],
    },
  },
  {
    branch: "spring-sale",
    note: "Sale banner and prices for April",
    commits: [
      [
        "Take a fifth off every plant",
        {
          "web/index.html": [
            ["€18", "€14"],
            ["€34", "€27"],
            ["€22", "€17"],
          ],
        },
      ],
      [
        "Announce the sale",
        {
          "web/index.html": [
            ["Hardy house plants, potted and sent in two days.", '20% off. <a href="sale.html">See the terms</a>.'],
          ],
        },
      ],
    ],
  },
  {
    branch: "old-urls",
    note: "Keep links from the old site working",
    commits: [
      ["Redirect the old catalogue", { "web/redirects.json": [['"/cart.html"', '"/cart.html"\n  "/catalogue": "/"']] }],
    ],
  },
  {
    branch: "care-guide",
    note: "A care guide for each plant",
    commits: [["Start the care guide", { "web/care.html": shopPage("Care", "  <h1>Care guide</h1>") }]],
  },
];
