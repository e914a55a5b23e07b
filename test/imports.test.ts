import { readdirSync, readFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import { dirname, join, resolve } from "node:path";
import { parseSync, Visitor } from "rolldown/utils";
import { expect, test } from "vitest";

const ROOT = resolve(import.meta.dirname, "..");
const manifestIn = (...folder) => JSON.parse(readFileSync(join(ROOT, ...folder, "package.json"), "utf8"));
const NAMES = readdirSync(join(ROOT, "packages"));

function specifiersIn(file) {
  const found = [];
  const note = ({ source }) => void (typeof source?.value === "string" && found.push(source.value));
  const kinds = ["ImportDeclaration", "ImportExpression", "ExportNamedDeclaration", "ExportAllDeclaration"];
  const visitor = new Visitor({
    ...Object.fromEntries([...kinds, "TSImportType"].map((kind) => [kind, note])),
    CallExpression: ({ callee, arguments: [source] }) =>
      void (callee.property?.name === "resolve" && callee.object.name !== "Promise" && note({ source })),
  });
  visitor.visit(parseSync(file, readFileSync(file, "utf8")).program);
  return found;
}

/** Each source file of a package, with what it imports. Types count too. */
function importsOf(name) {
  const source = join(ROOT, "packages", name, "src");
  const files = readdirSync(source, { recursive: true }).filter((file) => /(?<!\.test)\.ts$/.test(file));
  return files.map((file) => [join(source, file), specifiersIn(join(source, file))]);
}

const isOwn = (specifier) => isBuiltin(specifier) || specifier === "connector/package.json";
const isRelative = (specifier) => specifier.startsWith(".");
const fileOf = (from, specifier) => join(dirname(from), specifier).replace(/\.js$/, ".ts");
const dependencyOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier.replace(/^connector\//, "@connector/"))[0];
const declaredBy = (name) => Object.keys(manifestIn("packages", name).dependencies ?? {});

function circlesIn(graph) {
  const [circles, done] = [[], new Set()];
  const visit = (node, path) => {
    if (path.includes(node)) circles.push([...path.slice(path.indexOf(node)), node].join(" > ").replaceAll(ROOT, ""));
    else if (!done.has(node)) for (const next of graph.get(node) ?? []) visit(next, [...path, node]);
    done.add(node);
  };
  for (const node of graph.keys()) visit(node, []);
  return circles;
}

test.for(NAMES)("%s declares exactly what it imports", (name) => {
  const imports = importsOf(name);
  const outside = imports.flatMap(([, specifiers]) => specifiers.filter((each) => !isRelative(each) && !isOwn(each)));
  expect(declaredBy(name).sort()).toEqual([...new Set(outside.map(dependencyOf))].sort());
  const reached = imports.flatMap(([file, specifiers]) =>
    specifiers.filter(isRelative).map((each) => fileOf(file, each)),
  );
  expect(reached.filter((file) => !file.startsWith(join(ROOT, "packages", name, "src")))).toEqual([]);
});

test.for(NAMES)("no file of %s imports itself by way of others", (name) => {
  const graph = importsOf(name).map(([file, all]) => [file, all.filter(isRelative).map((each) => fileOf(file, each))]);
  expect(circlesIn(new Map(graph))).toEqual([]);
});

test("packages depend on each other in one direction, and on libraries whose versions the root sets", () => {
  expect(circlesIn(new Map(NAMES.map((name) => [`@connector/${name}`, declaredBy(name)])))).toEqual([]);
  const { dependencies, devDependencies } = manifestIn();
  const libraries = NAMES.flatMap(declaredBy).filter((name) => !name.startsWith("@connector/"));
  expect(libraries.filter((name) => !(name in { ...dependencies, ...devDependencies }))).toEqual([]);
});

test("built-in connectors stand on what anyone's may, and the simulator on nothing of ours", () => {
  const ours = (name) => declaredBy(name).flatMap((each) => each.split("@connector/").slice(1));
  expect(ours("source-sprout")).toEqual(["sdk"]);
  expect(ours("source-file")).toEqual(["plain-lines", "sdk"]);
  for (const name of NAMES.filter((each) => each.startsWith("destination-")))
    expect(["contracts", "time", "warehouse"]).toEqual(expect.arrayContaining(ours(name)));
  // It must not share a mistake with the connector that it tests.
  expect([ours("contracts"), ours("sprout-simulator")]).toEqual([[], []]);
});
