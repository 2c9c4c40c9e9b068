"""The command line, the HTTP service and the job queue round the venmorph library."""
