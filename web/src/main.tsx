import "./ui/theme.css";
import "./ui/controls.css";
import { lazy, type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import { followViewport } from "./app/viewport";
import { keepInstallOffer } from "./pwa/install";
import { startWorker } from "./pwa/worker";
import { shareToken } from "./share/share";
import { browserStorage } from "./state/storage";
import { Lazy } from "./ui/Lazy";

const SharePage = lazy(async () => ({ default: (await import("./share/SharePage")).SharePage }));

function page(): ReactNode {
  // The gateway serves a deep link with a <base> that leads to its root.
  const root = new URL(".", document.baseURI);
  const token = shareToken(new URL(location.href), root);
  if (token)
    return (
      <Lazy>
        <SharePage root={root} token={token} />
      </Lazy>
    );
  // Every other route is in the root's fragment.
  document.querySelector("base")?.remove();
  history.replaceState(null, "", root.pathname + location.search + location.hash);
  startWorker();
  keepInstallOffer();
  return <App storage={browserStorage(root.pathname)} />;
}

followViewport();
const container = document.getElementById("root");
if (container) createRoot(container).render(<StrictMode>{page()}</StrictMode>);
