// Apart from the page's catalog, which loads by import(): a service worker may not do that.
const english = {
  allow: (tool: string): string => `Allow ${tool}?`,
  approval: "A run needs your approval",
  question: "A run has a question",
  completed: "A run has finished",
  failed: "A run has failed",
  test: "Notifications work",
  other: "Patchbay has news",
};

/** Model-translated. */
const chinese: typeof english = {
  allow: (tool) => `允许 ${tool}？`,
  approval: "有运行需要你批准",
  question: "有运行向你提问",
  completed: "运行已完成",
  failed: "运行失败",
  test: "通知工作正常",
  other: "Patchbay 有新消息",
};

/** In the language that the page put in the worker's address. */
export const headlines = new URLSearchParams(location.search).get("language") === "zh" ? chinese : english;
