import { useEffect, useEffectEvent, useState } from "react";

/** Takes files that are dropped anywhere on the page, and says whether some are being dragged over it. */
export function useDroppedFiles(onFiles: (files: File[]) => void): boolean {
  const [dragging, setDragging] = useState(false);
  const take = useEffectEvent(onFiles);
  useEffect(() => {
    const owner = new AbortController();
    const on = (type: "dragover" | "dragleave" | "drop", listener: (event: DragEvent) => void): void => {
      const ifFiles = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        // Left alone, the browser would leave the page for the file.
        event.preventDefault();
        listener(event);
      };
      window.addEventListener(type, ifFiles, owner);
    };
    on("dragover", () => setDragging(true));
    on("dragleave", (event) => setDragging(event.relatedTarget !== null));
    on("drop", (event) => {
      setDragging(false);
      take([...(event.dataTransfer?.files ?? [])]);
    });
    return () => owner.abort();
  }, []);
  return dragging;
}
