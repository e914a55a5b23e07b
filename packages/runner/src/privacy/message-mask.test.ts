import { expect, test } from "vitest";
import { MessageMask } from "./message-mask.js";

test.for([
  ['{"errors":{"email":["bob@x.org","b"]},"code":7}', '{"errors":{"email":***},"code":7}'],
  [
    String.raw`{"message":"{\"email\":\"bob \\\"b\\\" b\",\"id\":2}"}`,
    String.raw`{"message":"{\"email\":***,\"id\":2}"}`,
  ],
  ['{"email":{"work":"bob"},"id":2}', '{"email":***,"id":2}'],
  ['{"email":{"work":{"at":"bob"}},"id":2}', '{"email":***'],
  ["{'Email' => 'bob', 'id' => 2}", "{'Email' => ***, 'id' => 2}"],
  ["Key (email)=(bob b) already exists", "Key (email)=*** already exists"],
  ["GET /u?filter[email]=bob&id=2", "GET /u?filter[email]=***&id=2"],
  ["GET /u?q=%7B%22email%22%3A%22bob%22%7D", "GET /u?q=%7B%22email%22%3A***%7D"],
  ["refused email: bob@x.org twice", "refused email: *** twice"],
  ["email: must be text; voicemail=3", "email: must be text; voicemail=3"],
  ["no such person: Alice Smith.", "no such person: ***."],
])("%s", ([message, masked]) => {
  const mask = new MessageMask();
  mask.addKey("email");
  mask.addValue(" Alice Smith ");
  expect(mask.apply(message)).toBe(masked);
});
