import type { RunScope } from "../../environment/index.ts";
import type { Finding, Recipe } from "../model.ts";
import type { CheckoutLayout } from "../surroundings/layout.ts";
import type { ProvidedIncludes } from "./includes.ts";
import type { Relinking } from "./private/links.ts";

/** The files that a run executes in. */
export interface RunCheckout {
  root: string;
  scope: RunScope;
  /** As in "there is no such preset in …". */
  label: string;
  layout: CheckoutLayout;
  /** The checkout whose `.worktreeinclude` applies if this one has none. */
  includesFrom?: string;
  /** Set for a temporary workspace, in which all else was made from the snapshot. */
  given?: ProvidedIncludes;
  /** Set for a workspace whose links were pointed at copies. */
  relinking?: Relinking;
  /** For a workspace: what runs have written in the user's folders that this one has used through its home. */
  findSharedWrites?(): Promise<Finding[]>;
  /** Under an overlay: whether a line of a failed run shows that it needs to go without, and may. */
  mustGiveUpOverlay?(line: string): boolean;
  branch(): Promise<string | null>;
  /** Gets a preset's dependencies, where they are ours to get. True if that changed anything. */
  install?(recipe: Recipe): Promise<boolean>;
}
