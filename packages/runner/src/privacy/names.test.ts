import { expect, test } from "vitest";
import { pathTouches } from "./names.js";

test.for([
  [["email"], "Email:", true],
  [["owner", "email"], "owner", true],
  [["owner", "email"], "owner.email", true],
  [["owner", "email"], "owner_email", true],
  [["owner"], "owner.email", true],
  [["owner.home"], "owner.home.city", true],
  [["owner", "home", "city"], "owner.home", true],
  [["owner.home", "city"], "Owner.Home.City", true],
  [["owner", "email"], "owner.name", false],
  [["owner"], "owner_id", false],
  [["id"], "_id", false],
])("%j touches the field %s: %s", ([path, field, expected]) => {
  expect(pathTouches(path, field)).toBe(expected);
});
