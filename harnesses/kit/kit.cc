// For manifests of release 0.1.0: a [[build]] that lists this file has `kit = true`.
