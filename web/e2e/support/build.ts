import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Builds the binary, with web/dist as it stands, unless PATCHBAY_BINARY names one. */
export default function build(): (() => void) | undefined {
  if (process.env.PATCHBAY_BINARY) return undefined;
  const folder = mkdtempSync(join(tmpdir(), "patchbay-build-"));
  process.env.PATCHBAY_BINARY = join(folder, "patchbay");
  execFileSync("go", ["build", "-o", process.env.PATCHBAY_BINARY, "./cmd/patchbay"], {
    cwd: new URL("../../..", import.meta.url),
    stdio: "inherit",
  });
  return () => rmSync(folder, { recursive: true });
}
