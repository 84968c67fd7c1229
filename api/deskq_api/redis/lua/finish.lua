local job = held_job()
note_usage(job, args.usage)
add_to_totals(args.measures)
update(job, { ending = args.ending, error_code = args.error_code })
move(job, args.status)
if args.replay and job.batch then
  for name, amount in pairs(args.replay.tallies) do tally(job.batch, name, amount) end
  update_batch({ id = job.batch }, args.replay.notes)
end
