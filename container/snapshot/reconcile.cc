#include "container/snapshot/reconcile.h"

#include "container/snapshot/successor.h"

namespace seqfs {

std::shared_ptr<Snapshot> Reconcile(const ContainerFiles& files, const Survey& survey,
                                    const Snapshot& earlier) {
  const ScanPlan plan = PlanSuccessor(files, survey, earlier.manifest());
  ScanPlan plan_with_lineage = plan;
  plan_with_lineage.manifest().lineage = earlier.manifest().lineage;

  CatalogBuilder builder(files, std::move(plan_with_lineage), plan.manifest().next_id);
  CarryOverNames([&] { return earlier.catalog().Rows(); }, builder);
  builder.Scan();
  auto reconciled = builder.Finish();
  if (IsUnrelated(*reconciled, builder, earlier.manifest())) return StartAfresh(files, plan);
  return reconciled;
}

}  // namespace seqfs
