import "./ui/theme.css";
import "./ui/controls.css";
import { type ReactNode, StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import { keepInstallOffer } from "./pwa/install";
import { startWorker } from "./pwa/worker";
import { SharePage } from "./share/SharePage";
import { shareToken } from "./share/share";
import { browserStorage } from "./state/storage";

function page(): ReactNode {
  // The gateway serves a deep link with a <base> that leads to its root.
  const root = new URL(".", document.baseURI);
  const token = shareToken(new URL(location.href), root);
  if (token) return <SharePage root={root} token={token} />;
  // Every other route is in the root's fragment.
  document.querySelector("base")?.remove();
  history.replaceState(null, "", root.pathname + location.search + location.hash);
  startWorker();
  keepInstallOffer();
  return <App storage={browserStorage(root.pathname)} />;
}

const container = document.getElementById("root");
if (container) createRoot(container).render(<StrictMode>{page()}</StrictMode>);
