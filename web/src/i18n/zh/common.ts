export const common = {
  Cancel: "取消",
};
