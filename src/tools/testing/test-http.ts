import { InputError } from "../../core/js/input-error.js";
import type { Script } from "../../script/script.js";
import { HASHES, SCHEMES, signHmac } from "../../services/http/hmac.js";
import type { RouteAnswer } from "../../services/http/routes.js";
import type { Store } from "../../services/store/store.js";
import { readValue } from "../../vm/values.js";
import { testSecret } from "./fake-http.js";
import type { RpcEndpoints } from "./rpc-endpoints.js";
import type { Stage } from "./stage.js";
import type { TestFailures } from "./test-failures.js";

function oneOf<Choice>(choices: readonly Choice[], given: unknown, label: string): Choice | undefined {
  if (given === undefined || choices.includes(given as Choice)) return given as Choice | undefined;
  throw new InputError(`${label} must be one of ${choices.join(", ")}`);
}

/** The host's side of what a Lua test does with HTTP. lua/testing/stage/api.lua is the other side. */
export class TestHttp {
  private isAnswered = false;
  /** By the number that Lua has for each request. */
  private readonly answers: ((response: Response | undefined) => void)[] = [];
  /** By the number of each call of a route. */
  private readonly routeAnswers: (RouteAnswer | undefined)[] = [];

  constructor(
    private readonly endpoints: RpcEndpoints,
    private readonly failures: TestFailures,
  ) {}

  readonly fetch = async (request: Request): Promise<Response> => {
    const { method, url, headers } = request;
    const body = new Uint8Array(await request.arrayBuffer());
    const response = await new Promise<Response | undefined>((resolve) => {
      const seen = { Method: method, Url: url, Headers: Object.fromEntries(headers), Body: body };
      if (this.isAnswered)
        return void this.endpoints.all[0].call("answerHttp", this.answers.push(resolve), seen);
      this.failures.fail(`a test reaches no network, so answer ${method} ${url} with Test.SetHttp`);
      resolve(undefined);
    });
    if (response === undefined) throw new Error("the host cannot be reached");
    return response;
  };

  port({ vm }: Script, store: Store, startServer: () => Stage): Record<string, () => unknown> {
    return {
      useHttp: () => void (this.isAnswered = true),
      httpAnswered: () => {
        const [status, body] = [vm.numberAt(2), vm.bytesAt(3).slice()];
        const headers = { ...(readValue(vm, 4) as Record<string, string>) };
        const answer = this.answers[vm.numberAt(1)! - 1];
        try {
          answer(
            status === undefined
              ? undefined
              : new Response(body.length > 0 ? body : null, { status, headers }),
          );
        } catch (error) {
          throw new InputError(
            `the function of Test.SetHttp has given no valid answer: ${(error as Error).message}`,
          );
        }
      },
      callRoute: () => {
        const number = this.routeAnswers.push(undefined) - 1;
        const request = {
          headers: { ...(readValue(vm, 3) as Record<string, string>) },
          body: vm.bytesAt(4).slice(),
        };
        startServer()
          .callRoute(vm.textAt(1), vm.textAt(2), request)
          .then(
            (answer) => (this.routeAnswers[number] = answer),
            (error: Error) => this.failures.fail(`Test.CallRoute: ${error.message}`),
          );
        return number;
      },
      routeAnswer: () => this.routeAnswers[vm.numberAt(1)!],
      signHmac: () =>
        signHmac(testSecret(vm.textAt(1)), Buffer.from(vm.bytesAt(2)), store.now(), {
          scheme: oneOf(SCHEMES, readValue(vm, 3), "Scheme"),
          hash: oneOf(HASHES, readValue(vm, 4), "Hash"),
        }),
    };
  }
}
