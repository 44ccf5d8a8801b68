export const chat = {
  Approve: "批准",
};
