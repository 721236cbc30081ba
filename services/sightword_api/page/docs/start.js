// `validatorUrl` would send this server's address to another host.
SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#api",
  validatorUrl: null,
  syntaxHighlight: false,
});
