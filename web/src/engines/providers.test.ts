import { expect, test } from "vitest";
import { chooseModel, cleanBaseUrl, readModelNames, readProviders, writeEndpoint } from "./providers";

const stored = {
  id: "p",
  type: "xai",
  extra: 1,
  models: [{ id: "a", size: 8 }, { id: "b" }],
  activeModels: ["b", "z"],
};

test("a wish counts only if its model is listed and active", () => {
  const providers = readProviders([stored, { id: "q", models: [{ id: "c" }], activeModels: ["c"] }]);
  const wish = (customProviderId: string, model: string) => ({ customProviderId, model });
  expect(chooseModel(providers, wish("p", "a"), wish("p", "z"), wish("q", "c"))?.model).toBe("c");
  expect(chooseModel(providers, undefined)).toEqual({ providerId: "p", type: "xai", model: "b" });
});

test("editing an endpoint keeps the fields that the page does not know, and holds no key", () => {
  const written = writeEndpoint(
    { id: "p", name: "N", baseUrl: "http://h", apiKey: "sk-1", models: ["a", "n"] },
    stored,
  );
  expect(written).toMatchObject({
    type: "xai",
    extra: 1,
    activeModels: ["a", "n"],
    models: [...stored.models, { id: "n" }],
  });
  expect(JSON.stringify(written)).not.toContain("sk-1");
});

test.each(['{"data":[{"id":"m"}]}', '{"models":[{"name":"m"}]}', '[{"id":"m"},{"id":"m"},3]'])("%s lists m", (json) => {
  expect(readModelNames(json)).toEqual(["m"]);
});

test("a base URL is tidied or refused", () => {
  expect(cleanBaseUrl(" https://host/v1/chat/completions/ ")).toBe("https://host/v1");
  for (const bad of ["", "localhost:11434", "file:///x", "http://"]) expect(() => cleanBaseUrl(bad)).toThrow(/http/);
});
