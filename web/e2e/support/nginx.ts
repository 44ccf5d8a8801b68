import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { expect } from "@playwright/test";
import { freePort } from "./listen";

/** The block of the manual whose first line is this comment. */
function documented(name: string): string {
  const manual = readFileSync(new URL("../../../docs/proxy.md", import.meta.url), "utf8");
  const block = manual.split("```nginx\n").find((text) => text.startsWith(`# ${name}\n`));
  if (!block) throw new Error(`docs/proxy.md has no block "${name}"`);
  return block.slice(0, block.indexOf("```"));
}

/** Runs one of the manual's blocks in real nginx. */
export async function startNginx(block: string, gatewayPort: number): Promise<{ port: number; stop(): Promise<void> }> {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "patchbay-nginx-")), await freePort()];
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path tmp;`);
  const location = documented(block).replaceAll(":7337", `:${gatewayPort}`);
  mkdirSync(join(folder, "snippets"));
  writeFileSync(join(folder, "snippets/patchbay.conf"), documented("snippets/patchbay.conf"));
  writeFileSync(
    join(folder, "nginx.conf"),
    `error_log stderr; daemon off; master_process off; pid nginx.pid; events {}
     http { access_log off; log_not_found off; ${temporary.join(" ")} server { listen 127.0.0.1:${port}; ${location} } }`,
  );
  const nginx = spawn("nginx", ["-e", "stderr", "-p", folder, "-c", join(folder, "nginx.conf")], {
    env: { PATH: `${process.env.PATH}${delimiter}/usr/sbin` },
    stdio: "inherit",
  });
  await once(nginx, "spawn");
  const exited = once(nginx, "exit");
  const server = () => fetch(`http://127.0.0.1:${port}/healthz`).then(({ headers }) => headers.get("Server"), String);
  await expect.poll(server).toContain("nginx");
  return {
    port,
    async stop() {
      nginx.kill();
      await exited;
      rmSync(folder, { recursive: true });
    },
  };
}
