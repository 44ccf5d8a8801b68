import "./ui/theme.css";
import "./ui/controls.css";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { App } from "./app/App";
import { browserStorage } from "./state/storage";

const root = document.getElementById("root");
if (root) {
  createRoot(root).render(
    <StrictMode>
      <App storage={browserStorage(new URL(".", location.href).pathname)} />
    </StrictMode>,
  );
}
