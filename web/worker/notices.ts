import { headlines } from "./headlines";

/** What the gateway pushes. */
interface Notice {
  kind?: string;
  agent_id?: string;
  agent_name?: string;
  conversation_id?: string;
  title?: string;
  detail?: string;
}

function headline({ kind, detail }: Notice): string {
  if (kind === "approval") return detail ? headlines.allow(detail) : headlines.approval;
  const known = kind === "question" || kind === "completed" || kind === "failed" || kind === "test";
  return headlines[known ? kind : "other"];
}

function read(data: PushMessageData | null): Notice {
  try {
    return data?.json() ?? {};
  } catch {
    return {};
  }
}

/** Shows something for every push, since browsers end a subscription whose pushes show nothing. */
export function show(registration: ServiceWorkerRegistration, data: PushMessageData | null): Promise<void> {
  const notice = read(data);
  const { kind, agent_id: agent = "", agent_name: machine, conversation_id: conversation = "", title, detail } = notice;
  const options = {
    body: [[machine, title].filter(Boolean).join(": "), kind === "failed" && detail].filter(Boolean).join("\n"),
    // A conversation's latest news replaces its earlier.
    tag: `${agent}/${conversation}`,
    renotify: true,
    icon: "icon-192.png",
    data: conversation ? `#/agents/${encodeURIComponent(agent)}/chat/${encodeURIComponent(conversation)}` : "#/inbox",
  };
  return registration.showNotification(headline(notice), options);
}

/** Shows a tapped notification's place, in the page that is open if there is one. */
export async function open(root: URL, clients: Clients, notification: Notification): Promise<unknown> {
  notification.close();
  const pages = await clients.matchAll({ type: "window", includeUncontrolled: true });
  const page = pages.find(({ url }) => new URL(url).pathname === root.pathname);
  if (!page) return clients.openWindow(new URL(notification.data, root));
  page.postMessage(notification.data);
  return page.focus();
}
