local batch = load_batch(args.id)
if batch then update_batch(batch, { places = args.places }) end
