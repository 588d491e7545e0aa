import { CircleAlert } from "lucide-react";
import { Component, type ReactNode, Suspense } from "react";
import { Failure } from "../api/client";
import { Button } from "./Button";
import { Empty } from "./Notice";

export const Loading = () => (
  <div className="loading" role="status">
    Loading…
  </div>
);

/** Holds a part that may still be loading or may crash, so that the rest of the page stays. */
export class Boundary extends Component<{ children: ReactNode }, { failure?: Failure }> {
  override state: { failure?: Failure } = {};

  static getDerivedStateFromError(thrown: unknown) {
    return { failure: Failure.from(thrown) };
  }

  override render() {
    if (!this.state.failure) return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
    const reload = <Button action={() => location.reload()}>Reload the page</Button>;
    return (
      <Empty icon={CircleAlert} title="This part could not be shown" actions={reload}>
        The daemon may be down, or newer than this page. A reload keeps your drafts.{" "}
        <code>{this.state.failure.message}</code>
      </Empty>
    );
  }
}
