import { type Batch, givingWay, type Source, type SourceContext, type SourceDefinition } from "connector/contracts";
import { GivenUp, Patience } from "./patience.js";

/** How long a source has to end by itself, once it has been told to. */
const TIME_TO_STOP = 2000;

/** A source that cannot hold a run up once its signal has aborted, whether or not its code heeds the signal. */
export async function stoppable(loading: Promise<SourceDefinition>, signal: AbortSignal): Promise<SourceDefinition> {
  const definition = await new Patience(signal, TIME_TO_STOP).waitOnce(loading);
  return {
    ...definition,
    async open(config, context) {
      const patience = new Patience(context.signal, TIME_TO_STOP);
      return stoppableCalls(
        await patience.wait(definition.open(config, stoppableContext(context, patience))),
        patience,
      );
    },
  };
}

function stoppableContext(context: SourceContext, patience: Patience): SourceContext {
  return {
    ...context,
    onClose: (cleanUp) => context.onClose(() => patience.wait(cleanUp()).catch(unlessGivenUp)),
    credentials(configured) {
      const store = context.credentials(configured);
      return {
        read: () => store.read(),
        exclusively(work) {
          const renewal = store.exclusively(work);
          // A rotation's reply may hold the only valid token, so it gets as long as a request may take.
          context.onClose(() =>
            new Patience(context.signal, context.http.timeout).waitOnce(renewal).then(ignore, ignore),
          );
          return renewal;
        },
      };
    },
  };
}

function stoppableCalls(source: Source, patience: Patience): Source {
  const [exportState, rangesToRead] = [source.exportState?.bind(source), source.rangesToRead?.bind(source)];
  return {
    identity: () => patience.wait(source.identity()),
    check: () => patience.wait(source.check()),
    streamNames: () => patience.wait(source.streamNames()),
    describe: (stream, cursorField) => patience.wait(source.describe(stream, cursorField)),
    readsTogether: source.readsTogether,
    sharesState: source.sharesState?.bind(source),
    read: (requests, signal) => stoppableRead(source.read(requests, signal), signal),
    rangesToRead: rangesToRead && ((request) => patience.wait(rangesToRead(request))),
    exportState: exportState && ((states) => patience.wait(exportState(states))),
    importState: source.importState?.bind(source),
  };
}

async function* stoppableRead(read: AsyncIterable<Batch>, signal: AbortSignal): AsyncGenerator<Batch> {
  const batches = givingWay(read, signal);
  const patience = new Patience(signal, TIME_TO_STOP);
  let isReadersTurn = false;
  try {
    for (;;) {
      const { done, value } = await patience.wait(batches.next());
      if (done) return;
      isReadersTurn = true;
      yield value;
      isReadersTurn = false;
    }
  } finally {
    const closing = batches.return(undefined);
    closing.catch(ignore);
    // The reader may leave with no signal, and a `finally` block can hang as well as any other code.
    patience.runOut();
    await patience.waitOnce(isReadersTurn ? closing : undefined).catch(unlessGivenUp);
  }
}

function ignore(): void {}

/** By now the run's outcome is settled, and a clean-up that never ends does not change it. */
function unlessGivenUp(error: unknown): void {
  if (!(error instanceof GivenUp)) throw error;
}
