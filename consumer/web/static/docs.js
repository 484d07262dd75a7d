// The API reference, drawn from openapi.json.

import { get } from "./api.js";
import { el } from "./dom.js";
import "./theme.js";

const [spec, { streams }] = await Promise.all([
  fetch("openapi.json").then((response) => response.json()),
  get([]),
]);

const prose = (text = "") => text.split("`").map((part, i) => (i % 2 ? el("code", part) : part));

function typeName(schema) {
  const name = schema.$ref?.split("/").pop();
  if (name) return [el("a", { href: `#${name}` }, name)];
  if (schema.anyOf) return schema.anyOf.flatMap(typeName).flatMap((part, i) => (i ? [" | ", part] : part));
  if (schema.enum) return [schema.enum.join(" | ")];
  if (schema.items) return [el("span", typeName(schema.items), "[]")];
  return [schema.format ?? schema.type ?? "any"];
}

const fieldRow = (name, middle, description) =>
  el("div.field", el("code", name), el("div.type", middle), el("p", prose(description)));

function drawParameter({ name, schema, required, description, in: place }) {
  const attributes = { name, "aria-label": name, required: required && "" };
  const { enum: values, minimum, maximum } = schema.anyOf?.[0] ?? schema;
  if (place === "header") return fieldRow(name, "a header", description); // A link can send none.
  const input = values
    ? el("select", attributes, [...(schema.anyOf ? [""] : []), ...values].map((value) => el("option", value)))
    : el("input", attributes);
  input.value = (name === "stream" ? streams[0] : schema.default) ?? "";
  const allowed = values ? `One of \`${values.join("`, `")}\`.` : maximum && `From ${minimum} to ${maximum}.`;
  return fieldRow(name, input, [description, allowed].filter(Boolean).join(" "));
}

function drawOperation(path, [method, operation]) {
  const onsubmit = (event) => {
    event.preventDefault();
    const query = new URLSearchParams([...new FormData(event.target)].filter(([, value]) => value));
    const address = path.slice(1).replace(/{(\w+)}/g, (_, name) => {
      const value = query.get(name);
      query.delete(name);
      return encodeURIComponent(value);
    });
    window.open(query.size ? `${address}?${query}` : address);
  };
  const parameters = operation.parameters ?? [];
  const responses = Object.entries(operation.responses).map(([status, { content, description }]) =>
    fieldRow(status, typeName(Object.values(content ?? {})[0]?.schema ?? { type: "" }), description),
  );
  return el(
    "section",
    { id: operation.operationId },
    el("h2", el("a", { href: `#${operation.operationId}` }, operation.summary)),
    el("p.path", el("code", el("b", `${method.toUpperCase()} `), path)),
    el("p", prose(operation.description)),
    method === "get" &&
      el("form", { onsubmit }, parameters.map(drawParameter), el("button.more", "Try it")),
    operation.requestBody &&
      fieldRow("body", typeName(operation.requestBody.content["application/json"].schema), operation.requestBody.description),
    el("h3", "Responses"),
    responses,
  );
}

const drawSchema = ([name, { description, properties = {} }]) =>
  el(
    "section",
    { id: name },
    el("h2", name),
    el("p", prose(description)),
    Object.entries(properties).map(([key, field]) => fieldRow(key, typeName(field), field.description)),
  );

document.querySelector("main").append(
  el("h1", "HTTP API"),
  el("p", prose(spec.info.description)),
  ...Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map((operation) => drawOperation(path, operation)),
  ),
  el("h1", "Types"),
  ...Object.entries(spec.components.schemas).map(drawSchema),
);

// The browser looked for the anchor before there was one. Going to it again also marks it as the target.
if (location.hash) location.replace(location.hash);
