import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";

/** An error for the user; nothing if the text is empty. */
export function Problem({ text }: { text: string }): ReactNode {
  if (!text) return null;
  return (
    <p className="problem" role="alert">
      <CircleAlert /> <span>{text}</span>
    </p>
  );
}
