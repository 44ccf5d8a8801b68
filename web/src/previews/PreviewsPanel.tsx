import "./previews.css";
import type { ReactNode } from "react";
import { ProcessList } from "./ProcessList";
import { TunnelList } from "./TunnelList";

export function PreviewsPanel(): ReactNode {
  return (
    <div className="panel-body">
      <div className="panel-column">
        <TunnelList />
        <ProcessList />
      </div>
    </div>
  );
}
