import { readBackend } from './backend';
import { readEvent } from './events';
import { Secrets } from './secrets';
import { addStateSecrets, instanceKey, openState, readState } from './state';

function knowing(...values: (string | number)[]) {
  const secrets = new Secrets();
  secrets.add(values);
  return secrets;
}

describe('Secrets', () => {
  it.each([
    [
      'inside text',
      ['hunter2'],
      'a hunter2 b hunter2',
      'a (sensitive) b (sensitive)',
    ],
    ['that overlap', ['abcdef', 'defghi'], 'xabcdefghix', 'x(sensitive)x'],
    [
      'that contain each other',
      ['abcd', 'abcdefgh'],
      'abcdefgh',
      '(sensitive)',
    ],
    [
      'in JSON',
      ['a"b<c'],
      '"a\\"b<c" "a\\"b\\u003cc"',
      '"(sensitive)" "(sensitive)"',
    ],
    [
      'in base64 and URLs',
      ['p@ss word'],
      'cEBzcyB3b3Jk p%40ss+word',
      '(sensitive) (sensitive)',
    ],
    ['that are numbers', [123456], 'pin 123456', 'pin (sensitive)'],
    [
      'but not very short ones, which any text has',
      ['a', 1],
      'a 1 cat',
      'a 1 cat',
    ],
  ])('scrubs secrets %s', (_, values, text, expected) => {
    expect(knowing(...values).scrub(text)).toBe(expected);
  });

  it('knows a short secret as a whole value, and each line of a long one', () => {
    expect(knowing('abc').occurIn({ list: ['abc'] })).toBe(true);
    expect(knowing('first line\r\nsecond line').scrub('> second line')).toBe(
      '> (sensitive)',
    );
  });

  it("finds a state's secrets by its own marks and by the plan's", () => {
    const resource = { mode: 'managed', type: 't', name: 'n' };
    const attributes = {
      input: { value: { list: ['open', 'marked'] }, type: ['object', {}] },
      key: 'by-schema',
    };
    const path = [
      { value: 'input' },
      { value: 'list' },
      { value: { value: 1, type: 'number' } },
    ];
    const instances = [
      { index_key: 'k', attributes, sensitive_attributes: [path] },
    ];
    const outputs = { o: { value: 'output', sensitive: true } };
    const state = readState(
      JSON.stringify({
        version: 4,
        serial: 1,
        outputs,
        resources: [{ ...resource, instances }],
      }),
    );
    const secrets = new Secrets();
    addStateSecrets(
      state,
      secrets,
      new Map([[instanceKey(resource, 'k'), { key: true }]]),
    );

    expect(secrets.reveal().sort()).toEqual(['by-schema', 'marked', 'output']);
  });
});

describe("the engine's other formats", () => {
  it('takes no damaged state for an empty one, and quotes none', () => {
    expect(() => openState('')).toThrow('not valid JSON');
    expect(() => openState('{}')).toThrow('serial is required');
    expect(() => openState('{"password": hunter2}')).toThrow(/^(?!.*hunter2)/);
    expect(openState('{"serial": 3, "encrypted_data": "x"}')).toEqual({
      serial: 3,
    });
  });

  it('gives one address to one state, however it is reached', () => {
    const address = (config: object) =>
      readBackend(JSON.stringify({ backend: { type: 's3', config } }))?.address;
    expect(address({ bucket: 'b', key: 'k', profile: 'one' })).toBe(
      address({ bucket: 'b', key: 'k', profile: 'two' }),
    );
    expect(address({ bucket: 'b', key: 'k' })).not.toBe(
      address({ bucket: 'b', key: 'other' }),
    );
  });

  it('keeps ids, outputs and quoted source out of events', () => {
    const read = (event: object) => readEvent(JSON.stringify(event));
    expect(
      read({
        type: 'apply_complete',
        '@message': 'a.b["k"]: Creation complete after 0s [id=x]y]',
      }),
    ).toEqual({
      kind: 'progress',
      text: 'a.b["k"]: Creation complete after 0s',
    });
    expect(
      read({
        type: 'outputs',
        '@message': 'Outputs: 1',
        outputs: { a: { value: 'secret' } },
      }),
    ).toBeUndefined();
    const diagnostic = {
      severity: 'error',
      summary: 'Bad',
      snippet: { code: 'password = "secret"' },
    };
    expect(
      JSON.stringify(read({ '@message': 'Error: Bad', diagnostic })),
    ).not.toContain('secret');
  });
});
