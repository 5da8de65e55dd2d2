import { parseExactJson } from './json';

describe('parseExactJson', () => {
  it.each([
    '9007199254740993',
    '[-9007199254740993,0.12345678901234567890,1e400,12345678,true,false]',
    '{"a\\"":9007199254740993,"b\\\\":9007199254740995,"c":"\\" 9007199254740993"}',
    '{"__proto__":9007199254740993}',
  ])('gives %s back as it was', text => {
    expect(JSON.stringify(parseExactJson(text))).toBe(text);
  });

  it('leaves a number that a double holds as a number', () => {
    expect(parseExactJson('[1234567890123456, 1.5]')).toEqual([
      1234567890123456, 1.5,
    ]);
  });

  it.each([
    '',
    '{"a": 9007199254740993',
    '["9007199254740993',
    '[09007199254740993]',
    '[1e]',
  ])('refuses %j', text => {
    expect(() => parseExactJson(text)).toThrow();
  });
});
