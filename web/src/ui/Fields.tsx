import { type ComponentProps, type ReactNode, useId, useLayoutEffect, useRef } from "react";

interface FieldProps {
  label: string;
  hint?: ReactNode;
  children: (control: { id: string; "aria-describedby"?: string }) => ReactNode;
}

export function Field({ label, hint, children }: FieldProps) {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

type TextProps<Tag extends "input" | "textarea"> = Omit<ComponentProps<Tag>, "onChange" | "value" | "ref"> & {
  value: string;
  onChange: (value: string) => void;
};

export function TextField({
  label,
  hint,
  onChange,
  ...props
}: TextProps<"input"> & Omit<FieldProps, "children">) {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <input
          autoComplete="off"
          {...control}
          {...props}
          onChange={(event) => onChange(event.target.value)}
        />
      )}
    </Field>
  );
}

type TextAreaProps = TextProps<"textarea"> & {
  takesFocus?: boolean;
  onEnter?: () => void;
  onEscape?: () => void;
};

/** Grows with its text. With `onEnter`, Enter sends and Shift+Enter breaks the line. */
export function TextArea({ onChange, onEnter, onEscape, takesFocus, rows = 1, ...props }: TextAreaProps) {
  const ref = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (!takesFocus) return;
    ref.current?.focus();
    ref.current?.setSelectionRange(ref.current.value.length, ref.current.value.length);
  }, [takesFocus]);
  return (
    <textarea
      ref={ref}
      className="growing"
      rows={rows}
      style={{ minHeight: `calc(${rows}lh + 12px)` }}
      onChange={(event) => onChange(event.target.value)}
      onKeyDown={(event) => {
        const action =
          event.key === "Escape" ? onEscape : event.key === "Enter" && !event.shiftKey && onEnter;
        if (!action || event.nativeEvent.isComposing) return;
        event.preventDefault();
        action();
      }}
      {...props}
    />
  );
}

interface ChoiceProps<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
  options: { value: T; label: string; disabled?: boolean }[];
}

export function Select<T extends string>({
  label,
  hint,
  value,
  onChange,
  options,
}: ChoiceProps<T> & { hint?: ReactNode }) {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <select {...control} value={value} onChange={(event) => onChange(event.target.value as T)}>
          {options.map((option) => (
            <option key={option.value} {...option}>
              {option.label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

/** A row of a few exclusive choices. */
export function Segmented<T extends string>({ label, value, onChange, options }: ChoiceProps<T>) {
  const name = useId();
  return (
    <div className="segmented" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            onChange={() => onChange(option.value)}
          />
          {option.label}
        </label>
      ))}
    </div>
  );
}
