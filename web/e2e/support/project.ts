import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";

/** A folder on the agent's machine, as someone sitting at that machine changes it. */
export class Project {
  constructor(readonly root: string) {
    mkdirSync(root, { recursive: true });
  }

  path(name: string): string {
    return join(this.root, name);
  }

  write(files: Record<string, string | Buffer>): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
  }

  /** Undefined if there is no such file. */
  read(name: string): string | undefined {
    return existsSync(this.path(name)) ? readFileSync(this.path(name), "utf8") : undefined;
  }

  /** It sees none of the settings of whoever runs the tests. */
  git(...args: string[]): string {
    const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1" };
    return execFileSync("git", args, { cwd: this.root, env, encoding: "utf8", stdio: "pipe" }).trim();
  }

  init(): void {
    this.git("init", "--initial-branch=main");
    this.git("config", "user.name", "Ada");
    this.git("config", "user.email", "ada@example.com");
  }

  commit(message: string, files: Record<string, string | Buffer>): void {
    this.write(files);
    this.git("add", "--all");
    this.git("commit", "--message", message);
  }
}

/** Links installed programs into the folder that is an agent's whole PATH. */
export function provide(bin: string, ...programs: string[]): void {
  const folders = (process.env.PATH ?? "").split(delimiter);
  for (const program of programs) {
    const found = folders.map((folder) => join(folder, program)).find(existsSync);
    if (!found) throw new Error(`This test needs ${program} on PATH.`);
    symlinkSync(found, join(bin, program));
  }
}

/** Two pixels wide and one high. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAIAAAABCAIAAAB7QOjdAAAAD0lEQVR4nGPgLcn4//8/AAozA+c6rTR6AAAAAElFTkSuQmCC",
  "base64",
);
