-- The jobs that have been kept long enough.
return due('ended', now - args.keep_ms, 200)
