import { expect, test } from "vitest";
import { newKeyPair, startSheets } from "./sheets-stand-in.js";
import { salesProject } from "./support.js";

const TAB = "Q1 '26/sales";
const sales = () => [["Sales"], [], ["ID", "Name", "Amount"], [1, "Al", 1.234], [2, "Bo"]];

async function setUp(settings: object, keyOf = (key) => key) {
  const { book, key, url } = await startSheets({ Notes: [["note"], ["none"]], [TAB]: sales() });
  const google = { service_account_key: keyOf(key), base_url: url };
  return { book, key, project: salesProject({ sheet: "book-1", ...settings }, {}, { google }) };
}

test("a private sheet loads through the command, and by default keeps rows that were cleared from it", async () => {
  const sheet = "https://docs.google.com/spreadsheets/d/book-1/edit?gid=1#gid=1";
  const { book, key, project } = await setUp({ sheet, columns: { amount: "number" } }, () => `\${GOOGLE_KEY}`);
  project.write(".env", `GOOGLE_KEY='${JSON.stringify(key)}'\n`);
  await project.ok("sync");
  expect(book.reads).toBe(1);

  book.tabs[TAB].splice(3, 1);
  book.tabs[TAB].push([3, "Cy", "1,200.50"]);
  await project.load();
  expect(await project.sales()).toEqual([
    ["1", "Al", 1.234],
    ["2", "Bo", null],
    ["3", "Cy", 1200.5],
  ]);
});

test("an error about a sheet's cell does not quote it if the stream has protected columns", async () => {
  const { book, project } = await setUp({ tab: TAB, columns: { amount: "decimal" } });
  project.configure({ hash_salt: "none", streams: { sales: { hash_columns: ["Amount"] } } });
  book.tabs[TAB].push([3, "Cy", "7,654"]);
  const reason = await project.failure();
  expect(reason).toContain("can be read in two ways");
  expect(reason).not.toContain("654");
});

test("a sheet that is emptied or no longer shared fails, and keeps its table", async () => {
  const { book, project } = await setUp({ tab: TAB.toUpperCase() });
  project.configure({ streams: { sales: { load_strategy: "full_refresh" } } });
  await project.load();
  book.tabs[TAB] = [];
  expect(await project.failure()).toMatch(/it is empty/);
  book.isShared = false;
  expect(await project.failure()).toMatch(/shared with loader@project.example.*403/);
  expect(await project.value("select count(*) from sales")).toBe(2);
});

test.each([
  [{}, undefined, /several tabs. Set tab to one of: Notes, Q1/],
  [{ tab: "Sails" }, undefined, /no such tab/],
  [{ sheet: "book-2" }, undefined, /check the link.*404/],
  [{}, (key) => ({ ...key, private_key: newKeyPair().pem }), /could not sign in.*invalid_grant/],
  [{}, (key) => JSON.stringify(key).slice(0, 400), /service_account_key must be the whole JSON/],
])("a wrong setting names its cause and shows no key: %j", async (settings, keyOf, cause) => {
  const message = await (await setUp(settings, keyOf)).project.failure();
  expect(message).toMatch(cause);
  expect(message).not.toMatch(/PRIVATE KEY|MII|eyJ/);
});
