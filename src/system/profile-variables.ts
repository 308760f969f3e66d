import { z } from "zod";
import { isAgentVariable } from "./environment.ts";

/** What the controller owns, and what makes a runtime, a shell or a package manager load other code. */
const PROTECTED = new RegExp(
  `^(${[
    "PORT|HOST|PATH|HOME|PWD|SHELL|ENV|BASH_ENV|BASH_FUNC_.*|ZDOTDIR|IFS|PS4|SHELLOPTS|XDG_.*|WORKTREE_SWITCHER_.*",
    "ASTRO_DEV_BACKGROUND|BROWSER|EDITOR|VISUAL|LAUNCH_EDITOR|REACT_EDITOR|GIT_.*",
    "LD_.*|DYLD_.*|GCONV_PATH|OPENSSL_(CONF|ENGINES|MODULES)",
    "NODE_(OPTIONS|PATH|REPL_.*)|BUN_(OPTIONS|INSTALL.*|BE_BUN)|DENO_DIR|ESBUILD_BINARY_PATH|NAPI_RS_NATIVE_LIBRARY_PATH",
    "P?NPM_CONFIG_.*|YARN_.*|COREPACK_.*",
    "PYTHON(PATH|HOME|STARTUP|USERBASE|EXECUTABLE|PLATLIBDIR|BREAKPOINT|WARNINGS|PYCACHEPREFIX)|VIRTUAL_ENV",
    "PYTEST_(PLUGINS|ADDOPTS)|RUBY(OPT|LIB)|GEM_(PATH|HOME)|BUNDLE_GEMFILE|PERL5?(OPT|LIB)|PHPRC|PHP_INI_SCAN_DIR",
    "CLASSPATH|_?JAVA_(TOOL_)?OPTIONS|JDK_JAVA_OPTIONS|DOTNET_STARTUP_HOOKS|GOFLAGS|RUSTC(_.*WRAPPER)?|CARGO_.*_RUNNER",
  ].join("|")})$`,
  "i",
);

const MAX_VARIABLES = 100;

export const profileName: z.ZodString = z
  .string()
  .regex(/^[\p{L}\d][\p{L}\d ._-]{0,59}$/u, "expected up to 60 letters, digits, spaces, dots, dashes and underscores");

/** A profile's variables. Values are literal: nothing in them is expanded. */
export const profileVariables: z.ZodType<Record<string, string>, Record<string, string>> = z
  .record(z.string(), z.string().max(8_192))
  .superRefine((variables, context) => {
    const refuse = (name: string, message: string): void => context.addIssue({ code: "custom", path: [name], message });
    for (const [index, [name, value]] of Object.entries(variables).entries()) {
      if (index === MAX_VARIABLES) refuse(name, `a profile holds at most ${MAX_VARIABLES} variables`);
      if (!/^[A-Za-z_]\w{0,127}$/.test(name)) refuse(name, "not a variable name");
      if (PROTECTED.test(name) || isAgentVariable(name)) refuse(name, "the controller owns it, or it can load code");
      if (value.includes("\0")) refuse(name, "a value cannot hold NUL");
    }
  });
