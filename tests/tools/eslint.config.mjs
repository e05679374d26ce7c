import { createRequire } from "node:module";

// `make tools` installs into .tools, where an import from this folder would not look.
const require = createRequire(new URL("../../.tools/", import.meta.url));

export default [
  require("@eslint/js").configs.recommended,
  {
    rules: {
      // tsc reports unknown names, and knows the browser's.
      "no-undef": "off",
      eqeqeq: "error",
      "no-multi-assign": "error",
      "no-nested-ternary": "error",
      "no-sequences": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
];
