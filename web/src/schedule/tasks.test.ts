import { expect, test } from "vitest";
import { creation, readFields, type Task } from "./tasks";

test("saving a new task again changes the one that a lost reply made, and no other of its name", () => {
  const fields = readFields({ name: "Backup" });
  const task = (id: string): Task => ({ id, enabled: true, fields, nextRunAt: 0, last: undefined });
  const before = { revision: 1, tasks: [task("old")] };
  const step = creation(before);
  expect(step(before, fields).op).toBe("create");
  expect(step(before, fields).op).toBe("create");
  expect(step({ revision: 2, tasks: [task("old"), task("new")] }, fields)).toMatchObject({ op: "update", id: "new" });
});
