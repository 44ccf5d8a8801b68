import type { ReactNode } from "react";
import { baseName, dirName } from "../folders/paths";
import { revealHidden } from "../tools/arguments";

/** A file's name, then its folder, which is the first to be cut short. */
export function PathLabel({ path }: { path: string }): ReactNode {
  return (
    <span className="truncate" title={path}>
      {revealHidden(baseName(path))} <small>{revealHidden(dirName(path))}</small>
    </span>
  );
}
