import { expect, it } from "vitest";
import { addressIn, encodeQuery, escapePlusInAddresses } from "../../schema/address.ts";

const userIn = (query) => new URLSearchParams(escapePlusInAddresses(query)).get("user");

it.each([
  ["user=dev+ci@example.com", "dev+ci@example.com"],
  ["a=1&user=a+b+c%40example.com&b=2", "a+b+c@example.com"],
  ["user=+15550100@example.com", "+15550100@example.com"],
  ["user=dev%2Bci%40example.com", "dev+ci@example.com"],
  ["user=Ann+Lee", "Ann Lee"],
  ["user=+ann%40example.com", " ann@example.com"],
  ["user=ann%40example.com+", "ann@example.com "],
  ["user=bob+%3Cbob%40example.com%3E", "bob <bob@example.com>"],
])("%s names %j", (query, user) => expect(userIn(query)).toBe(user));

it("leaves other parameters alone, and reads back any user that it encoded", () => {
  const query = "q=mail+ann@example.com&superuser=a+b@example.com";
  expect(escapePlusInAddresses(query)).toBe(query);
  for (const user of ["ann lee@example.com", "a+b c@example.com", "a&b=%"])
    expect(userIn(encodeQuery({ user }))).toBe(user);
});

it.each([
  ...["b@x.test", "Bob <b@x.test>", '"Lee, Bob" <b@x.test>;', "<b@x.test>", "mailto:b@x.test", " b@x.test, "].map(
    (text) => [text, "b@x.test"],
  ),
  ...["bob", "a@x.test, b@x.test", "A <a@x.test>; B <b@x.test>", "Bob b@x.test", "Bob <b@x.test", "@x.test"].map(
    (text) => [text, null],
  ),
])("the address in %j is %j", (text, address) => expect(addressIn(text)).toBe(address));
