import {
  type Environment,
  neutralEnvironment,
  useRepositoryVariables,
  withVariables,
} from "../../system/environment.ts";
import type { Caller } from "./caller.ts";

/** The variables that callers have sent for one repository. */
interface RememberedVariables {
  /** The person's, when they last started a server. */
  servers?: Environment;
  /** The person's, when they started a set-up or an agent since then. */
  otherWork?: Environment;
  /** The person's, from their last command of any kind in this repository. */
  lastSeen?: Environment;
  /** Those of the last agent that started something. */
  agent?: Environment;
}

function withSearchPath(variables: Environment | undefined, searchPath: string | undefined): Environment | undefined {
  return searchPath ? { ...(variables ?? neutralEnvironment()), PATH: searchPath } : variables;
}

/** The variables of a call that is not about any one repository. Undefined if its caller has no terminal. */
export function ownVariables({ environment, searchPath }: Caller): Environment | undefined {
  return withSearchPath(environment, searchPath);
}

/** Decides which variables work in a repository gets. They are full of secrets, so they are held in memory only. */
export class Environments {
  private readonly byRepository = new Map<string, RememberedVariables>();

  /** Call it when a caller starts work whose later runs should get the same variables. */
  remember(repository: string, { role, environment }: Caller, work: "servers" | "otherWork"): void {
    if (!environment) return;
    if (role !== "person") this.update(repository, { agent: environment });
    else if (work === "servers") this.update(repository, { servers: environment, otherWork: undefined });
    else this.update(repository, { otherWork: environment });
  }

  /** Call it when a caller's directory is in this repository. */
  rememberLastCommand(repository: string, { role, environment }: Caller): void {
    if (role === "person" && environment) this.update(repository, { lastSeen: environment });
  }

  /** Gives the rest of the current call this repository's variables. */
  enter(repository: string, caller: Caller): void {
    useRepositoryVariables(repository, this.chooseVariables(repository, caller));
  }

  /** Runs work in a repository, whatever call is under way. Without a caller, it is work that we start ourselves. */
  run<T>(repository: string, caller: Caller | undefined, work: () => T): T {
    return withVariables(this.chooseVariables(repository, caller), work);
  }

  /** Undefined if neither the caller nor anyone before has given any. */
  chooseVariables(repository: string, caller: Caller | undefined): Environment | undefined {
    const { servers, otherWork, lastSeen, agent } = this.byRepository.get(repository) ?? {};
    // A plain `wt start` must not replace the variables that `up` gave the servers.
    const persons = (servers ?? otherWork) && { ...servers, ...otherWork };
    const { role, environment, searchPath } = caller ?? {};
    if (role === "person") return withSearchPath(environment ?? persons ?? lastSeen, searchPath);
    // MCP clients pass on few variables, so an agent's own come on top of the person's.
    return withSearchPath(environment ? { ...persons, ...environment } : (persons ?? agent ?? lastSeen), searchPath);
  }

  private update(repository: string, change: RememberedVariables): void {
    this.byRepository.set(repository, { ...this.byRepository.get(repository), ...change });
  }
}
