-- Records how far a migration has come. With no cursor, it is done.
local progress = read(key('migrations')) or {}
if args.number ~= number(progress.done) + 1 then return end -- another API process is ahead
write(key('migrations'), progress, {
  done = not args.cursor and args.number or nil,
  cursor = args.cursor or false,
})
