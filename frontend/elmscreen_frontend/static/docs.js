// The REST reference. Without validatorUrl: null it would call another site.

import { HEADERS } from "./api.js";

SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#reference",
  validatorUrl: null,
  requestInterceptor: (request) => ({ ...request, headers: { ...request.headers, ...HEADERS } }),
});
