import js from '@eslint/js';

export default [
  js.configs.recommended,
  {
    rules: {
      // tsc knows the browser's and Node's globals.
      'no-undef': 'off',
      'eqeqeq': 'error',
      'max-len': ['error', 120],
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      // Names from a profile must never be parsed as markup.
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({property})),
      ],
    },
  },
];
