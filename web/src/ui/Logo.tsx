import type { ReactNode } from "react";
// Inlined by the build, so that it shows while the gateway is away.
import icon from "./icon.svg?inline";

export function Logo({ size }: { size: number }): ReactNode {
  return <img src={icon} width={size} height={size} alt="" />;
}
