#include "compiler/Conversion/PolyToTile/Place.h"

using namespace mlir;

namespace ringsmith {

Place Place::wholeOf(Value buffer, Type type, std::optional<int64_t> channel) {
  Place place;
  place.channel = channel;
  Entry &entry = place.entries.emplace_back(Entry{buffer});
  if (auto polynomials = dyn_cast_if_present<poly::PolyType>(type))
    entry.strides = tile::denseStrides(polynomials.getShape(), polynomials.getLimbCount());
  return place;
}

std::optional<Place> Place::stack(ArrayRef<Place> places, unsigned axis) {
  Place list;
  list.listAxis = axis;
  list.repeatBits = places.front().repeatBits;
  for (const Place &place : places) {
    if (place.listAxis || place.repeatBits != list.repeatBits)
      return std::nullopt;
    list.entries.push_back(place.broadcast(axis).entries.front());
  }
  return list;
}

Place Place::withEach(function_ref<void(Entry &)> change) const {
  Place place = *this;
  llvm::for_each(place.entries, change);
  return place;
}

Place Place::at(unsigned axis, int64_t index) const {
  Place place = sliced(axis, index, 1).withEach([&](Entry &entry) {
    entry.strides.erase(entry.strides.begin() + axis);
  });
  if (listAxis == axis)
    place.listAxis.reset();
  else if (listAxis && *listAxis > axis)
    place.listAxis = *listAxis - 1;
  return place;
}

Place Place::sliced(unsigned axis, int64_t first, int64_t extent) const {
  Place place = withEach([&](Entry &entry) { entry.offset += first * entry.strides[axis]; });
  if (listAxis == axis)
    place.entries.assign(ArrayRef(entries).slice(first, extent));
  return place;
}

Place Place::fromLimb(int64_t limb) const {
  return withEach([&](Entry &entry) { entry.offset += limb; });
}

Place Place::broadcast(unsigned axis) const {
  Place place =
      withEach([&](Entry &entry) { entry.strides.insert(entry.strides.begin() + axis, 0); });
  if (listAxis && *listAxis >= axis)
    place.listAxis = *listAxis + 1;
  return place;
}

Place Place::withAxisLast(unsigned axis) const {
  Place place = withEach([&](Entry &entry) {
    std::rotate(&entry.strides[axis], &entry.strides[axis] + 1, entry.strides.end());
  });
  if (listAxis && *listAxis >= axis)
    place.listAxis = *listAxis == axis ? entries.front().strides.size() - 1 : *listAxis - 1;
  return place;
}

Place Place::permuted(uint64_t g, uint64_t order) const {
  return withEach([&](Entry &entry) { entry.element = entry.element * g % order; });
}

Place Place::repeated(unsigned bits) const {
  Place place = *this;
  place.repeatBits = bits;
  return place;
}

Place Place::denseFromStart(Type type) const {
  return wholeOf(getBuffer(), type).fromLimb(entries.front().offset);
}

bool Place::isDense(poly::PolyType type) const {
  return isPlain() &&
         llvm::all_of_zip(entries.front().strides, denseFromStart(type).entries.front().strides,
                          type.getShape(), [](int64_t stride, int64_t dense, int64_t extent) {
                            return stride == dense || extent == 1;
                          });
}

Value Place::view(OpBuilder &b, poly::Form form, Digits digits) const {
  bool permuted = llvm::any_of(entries, [](const Entry &entry) { return entry.element != 1; });
  bool evaluations = permuted && form == poly::Form::Eval;
  auto type = b.getType<tile::ViewType>(
      entries.front().strides.size() - digits.own - listAxis.has_value(), channel.has_value(),
      permuted && !evaluations, evaluations, digits.others, digits.own, repeatBits, std::nullopt);
  auto numberIf = [&](bool given, int64_t number) {
    return given ? b.getI64IntegerAttr(number) : IntegerAttr();
  };
  SmallVector<Value> views;
  for (Entry entry : entries) {
    if (listAxis)
      entry.strides.erase(entry.strides.begin() + *listAxis);
    views.push_back(tile::ViewOp::create(b, entry.buffer.getLoc(), type, entry.buffer, entry.offset,
                                         entry.strides, numberIf(permuted, int64_t(entry.element)),
                                         numberIf(type.getLazy(), channel.value_or(0)),
                                         numberIf(type.knowsDigits(), digits.size)));
  }
  if (!listAxis)
    return views.front();
  return tile::ListOp::create(b, views.front().getLoc(), type.listedAlong(*listAxis), views);
}

} // namespace ringsmith
