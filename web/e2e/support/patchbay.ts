import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect } from "@playwright/test";
import { freePort } from "./listen";

export const TOKEN = "test+token/0123456789abcdef=";

const SCRIPTED_AGENT = fileURLToPath(new URL("acp-agent.mjs", import.meta.url));
export const SCRIPTED_ENGINE = ["--engine", `Scripted='${process.execPath}' '${SCRIPTED_AGENT}'`];

/** One run of the binary, which can be killed and started again with the same arguments. */
export class Program {
  output = "";
  private child: ChildProcess | undefined;

  constructor(
    private readonly args: string[],
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  start(): void {
    this.child = spawn(process.env.PATCHBAY_BINARY ?? "", this.args, { env: this.env });
    for (const stream of [this.child.stdout, this.child.stderr]) {
      stream?.on("data", (data) => {
        this.output += data;
      });
    }
  }

  async kill(signal: NodeJS.Signals): Promise<void> {
    if (!this.child || this.child.exitCode !== null || this.child.signalCode !== null) return;
    this.child.kill(signal);
    await once(this.child, "exit");
  }
}

export interface Gateway {
  program: Program;
  port: number;
  signInUrl: string;
  /** The sub-path under which a proxy publishes it. */
  prefix?: string;
}

/** Starts Patchbay's commands in a folder of their own. */
export class Patchbay {
  readonly programs: Program[] = [];
  private readonly root = realpathSync(mkdtempSync(join(tmpdir(), "patchbay-e2e-")));
  readonly project = this.folder("storefront");
  /** All of their PATH, so that they find no ACP agent that happens to be installed. */
  readonly bin = this.folder("bin");

  async up(args: string[] = [], env: NodeJS.ProcessEnv = {}): Promise<Gateway> {
    const address = ["--http-addr", "127.0.0.1:0", "--data-dir", this.folder("data")];
    const program = this.run(["up", ...address, ...args, this.project], env);
    const printed = /http:\/\/127\.0\.0\.1:(\d+)\/#token=\S+(?=\s)/;
    await expect.poll(() => program.output).toMatch(printed);
    const [signInUrl = "", port] = printed.exec(program.output) ?? [];
    return { program, signInUrl, port: Number(port) };
  }

  async serve(args: string[] = []): Promise<Gateway> {
    const port = await freePort();
    const address = ["--http-addr", `127.0.0.1:${port}`, "--data-dir", this.folder("gateway")];
    const program = this.run(["serve", "--token", TOKEN, ...address, ...args]);
    const origin = `http://127.0.0.1:${port}`;
    await expect.poll(() => fetch(`${origin}/healthz`).then(({ ok }) => ok, String)).toBe(true);
    return { program, port, signInUrl: `${origin}/#token=${encodeURIComponent(TOKEN)}` };
  }

  agent(gateway: Gateway, args: string[] = [], token = TOKEN): Program {
    const link = ["--gateway", `http://127.0.0.1:${gateway.port}${gateway.prefix ?? ""}`, "--token", token];
    return this.run([
      "agent",
      ...link,
      "--data-dir",
      this.folder(`agent-${this.programs.length}`),
      ...args,
      this.project,
    ]);
  }

  /** Runs a command that administers the gateway of `serve`. */
  admin(gateway: Gateway, ...args: string[]): Program {
    return this.run([...args, "--gateway", `http://127.0.0.1:${gateway.port}`, "--token", TOKEN]);
  }

  async stop(): Promise<void> {
    await Promise.all(this.programs.map((program) => program.kill("SIGTERM")));
    rmSync(this.root, { recursive: true, force: true, maxRetries: 3 });
  }

  private run(args: string[], env: NodeJS.ProcessEnv = {}): Program {
    const program = new Program(args, { PATH: this.bin, HOME: this.folder("home"), ...env });
    this.programs.push(program);
    program.start();
    return program;
  }

  private folder(name: string): string {
    mkdirSync(join(this.root, name), { recursive: true });
    return join(this.root, name);
  }
}
