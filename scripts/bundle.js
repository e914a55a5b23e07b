// Node takes longer to find and link 650 small files than a sync with nothing new takes to run. This joins them.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "rolldown";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
// Installed as well, because the SDK's types name them.
const ALSO_BUNDLED = ["luxon", "zod"];

const indexes = readdirSync("packages")
  .map((name) => [name, `packages/${name}/src/index.ts`])
  .filter(([, path]) => existsSync(path));

/** The licences of bundled libraries must go with every copy. */
const licences = {
  name: "licences",
  generateBundle(_options, bundle) {
    const modules = Object.values(bundle).flatMap(({ moduleIds = [] }) => moduleIds);
    const folders = new Set(modules.flatMap((id) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(id) ?? []));
    const notices = [...folders].sort().map((folder) => {
      const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
      const file = readdirSync(folder).find((entry) => /^licen[sc]e/i.test(entry));
      if (!file) this.error(`${name} has no licence file`);
      return `${name} ${version}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
    });
    this.emitFile({ type: "asset", fileName: "LICENSES.txt", source: notices.join("\n---\n\n") });
  },
};

await build({
  // One build for the command and every export, so that a user's source shares its classes with the runner.
  input: {
    ...Object.fromEntries(indexes),
    main: "packages/cli/src/main.ts",
    library: "packages/cli/src/library.ts",
  },
  platform: "node",
  tsconfig: "tsconfig.json",
  external: Object.keys(dependencies).filter((name) => !ALSO_BUNDLED.includes(name)),
  plugins: [licences],
  output: { dir: "dist/bundle", chunkFileNames: "chunks/[name]-[hash].js", cleanDir: true, comments: false },
});
