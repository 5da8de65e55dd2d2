module.exports = {
  root: true,
  ignorePatterns: ['dist', 'dist-types', 'test-results'],
  env: { es2022: true, node: true },
};
